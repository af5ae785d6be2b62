"""The headers that are recognised. In each list the usual one comes first."""

TEXT_NAMES = (
    "text tekst texte texto review document content body message sentence comment comments "
    "description feedback tweet inhoud bericht omschrijving beschrijving inhalt"
).split()
LABEL_NAMES = (
    "label class category sentiment target labels cats choice choices classification polarity "
    "topic klasse categorie kategorie catégorie classe clase etiket"
).split()
SPLIT_COLUMNS = ["split", "set", "subset", "partition"]
ID_NAMES = ["id", "doc id", "document id", "docid"]
KNOWN_NAMES = {*TEXT_NAMES, *LABEL_NAMES, *SPLIT_COLUMNS, *ID_NAMES}


def plain(name: object) -> str:
    """A name without its case and spacing."""
    return " ".join(str(name).replace("_", " ").casefold().split())
