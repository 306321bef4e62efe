"""Print an invoice for a CSV file of orders: orders.py FILE [--member]"""

import csv
import sys

BULK = 10


def main(argv):
    if not argv:
        print("usage: orders.py FILE [--member]", file=sys.stderr)
        return 2
    member = "--member" in argv
    try:
        with open(argv[0], newline="") as file:
            rows = list(csv.DictReader(file))
    except OSError:
        print(f"error: no such file: {argv[0]}", file=sys.stderr)
        return 1

    # Parse the rows
    items = []
    for number, row in enumerate(rows, 2):
        try:
            quantity = int(row["quantity"])
            cents = round(float(row["price"]) * 100)
        except (KeyError, TypeError, ValueError):
            print(f"warning: line {number} skipped", file=sys.stderr)
            continue
        if quantity > 0:
            items.append((row["item"].strip().title(), quantity, cents))

    # Print the lines
    total = 0
    for name, quantity, cents in sorted(items):
        cost = quantity * cents
        if quantity >= BULK:
            cost = cost * 90 // 100
            name += " (bulk)"
        total += cost
        print(f"{name:<20}{quantity:>4}{cost / 100:>10.2f}")

    # Compute the shipping
    if member or total >= 5000:
        shipping = 0
    elif total >= 2000:
        shipping = 250
    else:
        shipping = 495

    print("-" * 34)
    print(f"{'Shipping':<24}{shipping / 100:>10.2f}")
    print(f"{'Total':<24}{(total + shipping) / 100:>10.2f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
