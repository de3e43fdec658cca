"""A slow audit, written from the docs. Only `product.py` may import veinaudit."""
