"""Fine-tuning a Hugging Face encoder as a multi-label classifier."""
