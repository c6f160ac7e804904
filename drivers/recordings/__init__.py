"""Files of past readings. `recording` opens one, and hands it to `capture` or, if it is a table, to `sheet`.

That has `recognition` judge the table, and then reads it by these compiled steps:

    lines -> cells or json_rows -> rows and times -> mending -> sorting -> table or long_table
"""
