using System;
using System.Collections.Generic;
using System.Linq;

namespace Swarm;

public sealed class World
{
    const float Size = 100;
    const float SightRange = 12;

    readonly List<Drone> drones = new();
    readonly Dictionary<Cell, int> visits = new();

    public string Status { get; private set; } = "";

    public World(int drones)
    {
        for (int i = 0; i < drones; i++) this.drones.Add(new Drone(i * 37 % Size, i * 59 % Size));
    }

    public void Update(int frame)
    {
        foreach (Drone drone in drones)
        {
            int neighbours = drones.Count(other => other.DistanceTo(drone) < SightRange);
            var steering = new Steering(drone, Size / 2, Size / 2);
            drone.Move(steering, crowded: neighbours > 6);

            var cell = new Cell((int)drone.X / 10, (int)drone.Y / 10);
            visits[cell] = visits.GetValueOrDefault(cell) + 1;
        }
        Status = string.Format("frame {0}: {1} cells visited, spread {2:F1}", frame, visits.Count, Spread(drones));
    }

    static float Spread(IEnumerable<Drone> swarm)
    {
        float[] bounds = { Size, 0 };
        foreach (Drone drone in swarm)
        {
            bounds[0] = Math.Min(bounds[0], drone.X);
            bounds[1] = Math.Max(bounds[1], drone.X);
        }
        return bounds[1] - bounds[0];
    }
}
