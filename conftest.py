"""What has to be set before any test is imported."""

import os

# scikit-learn's TF-IDF breaks ties between equally common words by an unstable sort, which NumPy
# does differently with AVX-512. The released fixtures were recorded without it.
os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")


def pytest_addoption(parser):
    about = "Press every control on every shipped result, in this process and in a browser."
    parser.addoption("--every-view", action="store_true", help=about)
