// A small game loop, written the way such code usually is, for trying unheap on.
using System;

namespace Swarm;

public static class Program
{
    public static void Main(string[] args)
    {
        int frames = args.Length > 0 ? int.Parse(args[0]) : 600;
        var world = new World(drones: 64);

        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int frame = 0; frame < frames; frame++) world.Update(frame);
        long allocated = GC.GetAllocatedBytesForCurrentThread() - before;

        Console.WriteLine(world.Status);
        Console.WriteLine($"{allocated / Math.Max(frames, 1):N0} bytes allocated per frame");
    }
}
