"""Results for people: tables, plots, the HTML report and the CSV export."""
