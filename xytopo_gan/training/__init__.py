"""The conditional WGAN's training loop and what it needs."""
