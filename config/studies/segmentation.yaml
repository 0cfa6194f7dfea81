title: Learning without a response
aims: >
  Contrast supervised learning with K-means, which groups an image's pixels by colour alone. Its
  error only falls as K grows, and there is no test error to say where to stop.
seed: 16

illustration: segmentation        # fits no model; the keys below are its settings
clusters: 3                       # K for the picture
most_clusters: 8                  # the error curve runs from K = 1 to this
