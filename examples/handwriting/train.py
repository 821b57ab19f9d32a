"""Recognise handwritten digits from 8 x 8 pixels."""

import sys

import evaluate
import numpy as np
from sklearn.tree import DecisionTreeClassifier


def augment(images, labels, seed):
    """Each image, and two copies of it with a little noise."""
    noise = np.random.default_rng(seed).normal(0, 0.1, (2, *images.shape))
    return np.concatenate([images, *(images + noise)]), np.tile(labels, 3)


seed = int(sys.argv[1])
images, labels = evaluate.load()
images, labels = augment(images, labels, seed)
train_x, test_x, train_y, test_y = evaluate.split(images, labels, seed)
model = DecisionTreeClassifier(random_state=seed)
model.fit(train_x, train_y)
print(f"trained on {len(train_x)} images, testing on {len(test_x)}")
evaluate.report(test_y, model.predict(test_x))
