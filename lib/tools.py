"""LIME and SHAP over a document's units, through their own libraries and at their defaults."""

import numpy as np

from .types import Classifier, Document, Floats, Mask


def lime_scores(classifier: Classifier, document: Document, seed: int = 0) -> Floats:
    """LIME sees each unit as one word, its number, and the classifier gets the real units back."""
    from lime.lime_text import LimeTextExplainer

    if len(document) == 1:  # LIME needs two things to choose from
        return np.ones(1)

    def predict(texts: list[str]) -> Floats:
        keep = np.array([document.mask(map(int, text.split())) for text in texts])
        return classifier.predict([document], [keep])

    label = int(classifier.predict([document]).argmax())
    explanation = LimeTextExplainer(random_state=seed).explain_instance(
        " ".join(map(str, range(len(document)))), predict, [label], num_features=len(document)
    )
    weights = dict(explanation.as_list(label))
    return np.array([weights[str(unit)] for unit in range(len(document))])


def shap_scores(classifier: Classifier, document: Document, seed: int = 0) -> Floats:
    """Kernel SHAP, with the empty document as its background."""
    import shap

    label = int(classifier.predict([document]).argmax())

    def predict(keep: Mask) -> Floats:
        return classifier.predict([document], [keep > 0.5])[:, label]

    np.random.seed(seed)  # the only generator that it listens to
    explainer = shap.KernelExplainer(predict, np.zeros((1, len(document))))
    # By default it would keep ten units only, and a rationale can be longer.
    return explainer.shap_values(np.ones(len(document)), l1_reg=False, silent=True)
