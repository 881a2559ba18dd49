-- Where a day's payments in the logs and in a report disagree. Needs --attach examples/shop/payments.csv.
WITH paid AS (
  SELECT new_id AS order_id, new_amount AS amount
  FROM shop.orders
  WHERE old_status = 'new' AND new_status = 'paid' AND DATE(timestamp) = '2026-03-04'
)
SELECT order_id, paid.amount AS logged, payments.amount AS reported
FROM paid LEFT JOIN payments USING (order_id)
WHERE NOT paid.amount <=> payments.amount
UNION ALL
SELECT order_id, NULL, amount
FROM payments
WHERE order_id NOT IN (SELECT order_id FROM paid)
ORDER BY order_id;
