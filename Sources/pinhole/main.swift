print("pinhole 0.1.0")
