extends SceneTree
## Times whole engine frames with 10,000 coroutines, each of which waits and counts in a loop.

const COROUTINES: int = 10_000
const WARM_UP_FRAMES: int = 120
const FRAMES: int = 600
const ROUNDS: int = 3


class Looper:
	extends Node

	var running: bool = true
	var count: int = 0

	func loop_every(_owner: Node, seconds: float) -> void:
		while running:
			await get_tree().create_timer(seconds).timeout
			count += 1

	func resumes() -> int:
		return count


func _initialize() -> void:
	await process_frame
	print("| coroutines | mean frame, µs | median | worst | resumes a frame |")
	print("|---|---|---|---|---|")
	for turn: int in ROUNDS:
		await measure("none", Looper.new(), 0)
		await measure("none, with a host", Probe.new(), 0)
		await measure("hitchless", Probe.new(), COROUTINES)
		await measure("GDScript", Looper.new(), COROUTINES)
	quit()


func measure(title: String, looper: Node, coroutines: int) -> void:
	root.add_child(looper)
	for place: int in coroutines:
		looper.loop_every(looper, 0.5 + float(place) / coroutines)
	await frames(WARM_UP_FRAMES)

	var times := PackedInt64Array()
	times.resize(FRAMES)
	var resumes: int = looper.resumes()
	var start: int = Time.get_ticks_usec()
	var last: int = start
	for frame: int in FRAMES:
		await process_frame
		var now: int = Time.get_ticks_usec()
		times[frame] = now - last
		last = now
	resumes = looper.resumes() - resumes
	times.sort()
	var mean: float = float(last - start) / FRAMES
	var row: Array = [title, mean, times[FRAMES >> 1], times[-1], float(resumes) / FRAMES]
	print("| %s | %.1f | %d | %d | %.0f |" % row)

	# GDScript's timers cannot be cancelled, and must not weigh on the next case.
	if looper is Looper:
		looper.running = false
	await frames(WARM_UP_FRAMES)
	looper.free()


func frames(count: int) -> void:
	for frame: int in count:
		await process_frame
