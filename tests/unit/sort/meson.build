units += ['sorter']
