# After section 2.5 of The Elements of Statistical Learning.
title: The curse of dimensionality, as geometry
aims: >
  Show that in many dimensions a neighbourhood is either empty or not local, that every point is
  near an edge, and that no sample is dense.
seed: 11

illustration: dimension_geometry  # fits no model; the keys below are its settings
dimensions: 20
shares: [0.001, 0.01, 0.1]        # how long is the edge of a cube that holds this share?
sizes: [100, 500]                 # how far from a ball's centre is the nearest of this many points?
densities: [10, 100]              # how many points give this many along every axis?
side: 0.4                         # what share lies inside a cube of this side?
