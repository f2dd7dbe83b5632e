// Untested: this file needs Unity, so the check neither compiles nor runs it.
using UnityEngine;

namespace Siege
{
    /// <summary>Put it on the player's object. The material needs GPU instancing.</summary>
    public sealed class SiegeBehaviour : MonoBehaviour
    {
        public Mesh enemyMesh;
        public Material enemyMaterial;

        readonly Matrix4x4[] matrices = new Matrix4x4[Simulation.MostEnemies];
        Simulation simulation;
        uint buttons;

        // Unity calls OnDisable before it reloads scripts, so a reload leaks nothing.
        void OnEnable()
        {
            Time.fixedDeltaTime = Simulation.StepSeconds;
            simulation = new Simulation();
        }

        void OnDisable() => simulation?.Dispose();

        void FixedUpdate()
        {
            var input = new PlayerInput
            {
                move_x = Input.GetAxisRaw("Horizontal"),
                move_y = Input.GetAxisRaw("Vertical"),
                buttons = buttons,
            };
            buttons = 0;
            simulation.Tick(input);
            foreach (GameEvent happened in simulation.Events)
            {
                if (happened.kind == GameEventKind.WaveBegan) Debug.Log($"Wave {happened.subject}");
            }
        }

        void Update()
        {
            if (Input.GetButtonDown("Jump")) buttons |= Simulation.BlastButton;

            Player player = simulation.Player;
            transform.position = new Vector3(player.x, player.y, 0);
            EnemyColumns enemies = simulation.Enemies;
            for (int row = 0; row < enemies.Count; row++)
            {
                matrices[row] = Matrix4x4.Translate(new Vector3(enemies.X[row], enemies.Y[row], 0));
            }
            Graphics.DrawMeshInstanced(enemyMesh, 0, enemyMaterial, matrices, enemies.Count);
        }
    }
}
