-- For DuckDB: bulk's table `changes`, with the images put together from the export's typed columns.
CREATE MACRO image(id, placed_on, customer_id, status, amount, note, attrs, updated_at) AS
  '{"id": ' || id || ', "placed_on": "' || placed_on || '", "customer_id": ' || customer_id || ', "status": "' || status ||
  '", "amount": ' || amount || ', "note": ' || COALESCE('"' || note || '"', 'null') || ', "attrs": ' || attrs::VARCHAR ||
  ', "updated_at": "' || strftime(make_timestamp(epoch_us(updated_at)), '%Y-%m-%d %H:%M:%S.%f') || '"}';
CREATE VIEW changes AS
  SELECT sequence, position, row_index, commit_time, table_name, primary_key::VARCHAR AS primary_key,
    replace(type, 'MOVE_IN', 'UPDATE') AS type,
    image(old_id, old_placed_on, old_customer_id, old_status, old_amount, old_note, old_attrs, old_updated_at) AS row_before,
    image(new_id, new_placed_on, new_customer_id, new_status, new_amount, new_note, new_attrs, new_updated_at) AS row_after
  FROM shop.orders;
