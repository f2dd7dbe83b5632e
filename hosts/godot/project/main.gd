extends Node2D
## A fountain that is freed after five seconds, which ends both of its coroutines.

@onready var sparks: Sparks = $Sparks


func _ready() -> void:
	var fountain: Node2D = $Fountain
	sparks.draw_into($Drawing.multimesh)
	sparks.blink(fountain, 0.5)
	sparks.burst_on(fountain, $Fountain/Timer.timeout, 60)
	get_tree().create_timer(5.0).timeout.connect(fountain.queue_free)

	# This handler calls the node in the middle of its tick.
	sparks.burnt_out.connect(func() -> void: sparks.burst(Vector2(576, 300), 200))
