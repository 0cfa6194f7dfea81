"""What the lasso and the subset methods share: they work on cross products, and choose columns."""
