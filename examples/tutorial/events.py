"""Makes up 30 days of payments that end now, as payments.csv, and which of them were fraud, as labels.csv."""

import csv
import random
import time

DAY = 86_400_000
random.seed(1)
now = int(time.time() * 1000)
payments = []
for card in range(300):
    usual = random.lognormvariate(3, 0.6)
    payments += [(now - random.randrange(30 * DAY), card, usual * random.lognormvariate(0, 0.4), 0) for _ in range(60)]
    stolen = now - random.randrange(DAY, 30 * DAY)
    payments += [(stolen + 60_000 * i, card, 4 * usual * random.lognormvariate(0, 0.5), 1) for i in range(card % 4)]

with open("payments.csv", "w", newline="") as events, open("labels.csv", "w", newline="") as labels:
    csv.writer(events).writerow(["id", "at", "card", "amount"])
    csv.writer(labels).writerow(["id", "label"])
    for number, (at, card, amount, fraud) in enumerate(sorted(payments)):
        csv.writer(events).writerow([number, at, card, round(amount, 2)])
        csv.writer(labels).writerow([number, fraud])
