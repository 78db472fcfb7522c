SELECT json_build_object(
  'columns', coalesce(sample -> 'columns', '[]'),
  'rows', ARRAY(SELECT to_json(ARRAY(SELECT jsonb_array_elements_text(cells)))
                FROM jsonb_array_elements(sample -> 'rows') cells))
FROM openmetadata.sample_data($1::oid::regclass) sample
