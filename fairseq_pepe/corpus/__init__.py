"""From triplets to the folder that fairseq-train reads."""
