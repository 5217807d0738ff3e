units = []
