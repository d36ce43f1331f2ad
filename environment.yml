# The whole zoo, including what needs gensim (Word2Vec and LDA). In this directory:
#   conda env create -f environment.yml && conda activate keras-senti
name: keras-senti
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - gensim>=4.4 # PyPI has no build for Python 3.14.
  - numpy<2.6 # As in pyproject.toml.
  # Below the bound in pyproject.toml, so that pip replaces it with PyPI's build. conda-forge's needs a newer
  # libstdc++ than the system's, which the wheels of TensorFlow and pyarrow load first.
  - scipy<1.18
  - pip
  - pip:
      - -e .
