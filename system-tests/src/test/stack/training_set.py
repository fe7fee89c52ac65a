"""Asks an instance for the Handbook's training set, and saves the DataFrame. Arguments: its address, the CSV file."""

import sys

import freshet

address, out = sys.argv[1:]
frame = freshet.connect(address).training_set("handbook")
print(frame.dtypes.astype(str).to_dict())
frame.astype({"weekend": int, "night": int}).to_csv(out, index=False)
