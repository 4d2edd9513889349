"""Excel workbooks: reading a sheet, adding columns to it, and forms to fill in."""
