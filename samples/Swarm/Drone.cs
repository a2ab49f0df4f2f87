using System;

namespace Swarm;

public sealed class Drone(float x, float y)
{
    public float X { get; private set; } = x;
    public float Y { get; private set; } = y;
    public Sighting LastSighting { get; private set; }

    public float DistanceTo(Drone other) => MathF.Sqrt((X - other.X) * (X - other.X) + (Y - other.Y) * (Y - other.Y));

    public void Move(Steering steering, bool crowded)
    {
        float speed = crowded ? -0.02f : 0.01f;
        X += (steering.DeltaX - steering.DeltaY) * speed;
        Y += (steering.DeltaY + steering.DeltaX) * speed;
        LastSighting = new Sighting { Crowded = crowded, Distance = Math.Abs(steering.DeltaX), Fresh = true };
    }
}

public sealed class Steering(Drone drone, float targetX, float targetY)
{
    public float DeltaX { get; } = targetX - drone.X;
    public float DeltaY { get; } = targetY - drone.Y;
}

// A dictionary key without IEquatable<Cell>: every lookup boxes it.
public readonly struct Cell(int column, int row)
{
    public readonly int Column = column;
    public readonly int Row = row;
}

// The order of its fields wastes a third of it.
public struct Sighting
{
    public bool Crowded;
    public double Distance;
    public bool Fresh;
}
