"""Reading what users bring: tables, people, manifests, images and known data sets."""
