"""HTML, figures, tables and exports of a run."""
