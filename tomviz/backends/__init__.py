"""What answers a request: a Hugging Face model, or an OpenAI-compatible service."""
