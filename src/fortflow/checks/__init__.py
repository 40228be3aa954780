"""The rules of `fortflow check`, and what runs them."""
