"""Maps recipes/ and wrappers/ into the package. Metadata and tool settings are in pyproject.toml."""

from pathlib import Path
from zipfile import ZipFile

from setuptools import Distribution, find_packages, setup

MAPPED_DIRECTORIES = ("recipes", "wrappers")
STARTUP_FILES = ["install/_textattack_nmt_stopwords.pth", "install/_textattack_nmt_stopwords.py"]


def build_stop_word_archive() -> str:
    """`import textattack` reads NLTK's English stop words, and crashes where they cannot be downloaded.

    A short list is installed in the last directory of NLTK's search path, so NLTK's own copy takes precedence.
    """
    archive = Path("build/nltk_data/stopwords.zip")
    archive.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(archive, "w") as file:
        file.writestr("stopwords/", "")
        file.writestr("stopwords/english", Path("install/stopwords.txt").read_bytes())
    archive.chmod(0o644)
    return archive.as_posix()


class DataDistribution(Distribution):
    """An editable install asks for `has_data`, which setuptools' own class lacks, and so would skip data files."""

    has_data = Distribution.has_data_files


mapped_packages = find_packages(include=[f"{name}*" for name in MAPPED_DIRECTORIES])
setup(
    distclass=DataDistribution,
    packages=[*find_packages(include=["textattack_nmt*"]), *(f"textattack_nmt.{name}" for name in mapped_packages)],
    package_dir={"textattack_nmt": "textattack_nmt"} | {f"textattack_nmt.{name}": name for name in MAPPED_DIRECTORIES},
    package_data={"": ["py.typed", "*.toml", "data/*", "templates/*"]},
    include_package_data=False,
    # A wheel's purelib directory is installed into site-packages, by editable installs too.
    data_files=[("lib/nltk_data/corpora", [build_stop_word_archive()]), ("../purelib", STARTUP_FILES)],
)
