"""The models that OpenVINO made for the tests."""

from pathlib import Path

MADE = Path(__file__).parent / "models"
