"""The table for digits.yaml: 1,797 images of 8 × 8 pixels, which come with scikit-learn.

They are the test set of Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak.
"""

from sklearn.datasets import load_digits


def load():
    return load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
