"""What people look at: the pictures of stored assets, and the page that gathers them."""
