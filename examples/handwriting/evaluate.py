"""The split and the score. Experiments may not change this file.

The data is scikit-learn's copy of the UCI set "Optical Recognition of Handwritten Digits", by
E. Alpaydin and C. Kaynak.
"""

from sklearn.datasets import load_digits
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split


def split(images, labels, seed):
    return train_test_split(images, labels, test_size=0.5, stratify=labels, random_state=seed)


def load():
    return load_digits(return_X_y=True)


def report(labels, predictions):
    print(f"accuracy: {accuracy_score(labels, predictions):.4f}")
