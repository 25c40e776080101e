"""Songs with their covers, aligned, as datasets. Making one needs the `prepare` extra."""
