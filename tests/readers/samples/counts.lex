the	D 2
café	N 2
opens	V 3	N 1
