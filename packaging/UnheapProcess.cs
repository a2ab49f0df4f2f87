// Shared by the MSBuild tasks and the Unity package, so written in Unity's C# 9.
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Text;
using System.Text.RegularExpressions;

namespace Unheap
{
    sealed class UnheapProcess
    {
        public int Status;
        public string Output = "";
        public string Notes = "";

        // Status 1 means findings, which is an answer.
        public bool HasAnswer => Status == 0 || Status == 1;
        public string Failure => Notes != "" ? Notes : $"unheap ended with status {Status}";

        // The arguments go through a file, so that none needs quoting and there may be any number.
        public static UnheapProcess Run(string executable, IEnumerable<string> arguments)
        {
            string list = Path.GetTempFileName();
            try
            {
                File.WriteAllLines(list, arguments);
                return Start(executable, $"\"@{list}\"");
            }
            catch (Win32Exception problem)
            {
                return new UnheapProcess { Status = 2, Notes = $"{executable} cannot be started: {problem.Message}" };
            }
            finally
            {
                File.Delete(list);
            }
        }

        public static UnheapProcess Start(string executable, string commandLine)
        {
            using var process = Process.Start(new ProcessStartInfo(executable, commandLine)
            {
                UseShellExecute = false,
                CreateNoWindow = true,
                RedirectStandardOutput = true,
                RedirectStandardError = true,
                StandardOutputEncoding = Encoding.UTF8,
                StandardErrorEncoding = Encoding.UTF8,
            });
            var notes = process.StandardError.ReadToEndAsync();
            string output = process.StandardOutput.ReadToEnd();
            process.WaitForExit();
            return new UnheapProcess { Status = process.ExitCode, Output = output.Trim(), Notes = notes.Result.Trim() };
        }
    }

    // One line of `unheap check --format msbuild`.
    sealed class Finding
    {
        static readonly Regex Shape = new Regex(
            @"^(?<file>.*?)(\((?<line>\d+)(,(?<column>\d+))?\))? ?: (?<severity>\w+) (?<code>UH\d+): (?<message>.*)$");

        public string Text, File, Severity, Code, Message;
        public int Line, Column;

        public static IEnumerable<Finding> Parse(IEnumerable<string> lines)
        {
            foreach (string text in lines)
            {
                var match = Shape.Match(text);
                if (!match.Success) continue;
                string Part(string name) => match.Groups[name].Value;
                int Number(string name) => int.TryParse(Part(name), out int number) ? number : 0;
                yield return new Finding
                {
                    Text = text,
                    File = Part("file"),
                    Line = Number("line"),
                    Column = Number("column"),
                    Severity = Part("severity"),
                    Code = Part("code"),
                    Message = Part("message"),
                };
            }
        }
    }
}
