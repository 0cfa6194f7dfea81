"""What is measured of a path, and how sure each measurement is.

`losses` and `base` say what a loss and a metric are. `named` has the entries under `metrics`.
"""
