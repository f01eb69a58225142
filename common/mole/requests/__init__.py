"""What a request holds besides its URL: method, headers and body, and the templates in them."""
