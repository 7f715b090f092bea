"""What a team curates: blocks, skills and diaries."""
