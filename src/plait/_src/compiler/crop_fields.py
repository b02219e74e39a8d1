"""The words of a job that crops: the shapes of the images and of the crops, and then the rest."""

BATCH = 0
HEIGHT = 1
WIDTH = 2
CHANNELS = 3
COUNT = 4
CROP_HEIGHT = 5
CROP_WIDTH = 6
IMAGES = 8
CROPS = 9
BOXES = 10
OWNERS = 11
FILL = 12  # The bits of what lies outside.
PULLS = 13  # The gradient for the boxes.
TILES = 14
JOB_WORDS = 15
