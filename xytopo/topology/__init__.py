"""The filtration, its persistence pairs, diagrams and images."""
