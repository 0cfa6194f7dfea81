"""What is measured of a path, and how sure each measurement is."""
