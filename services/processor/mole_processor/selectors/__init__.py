"""Writing selectors for given elements, as a person would write them."""
