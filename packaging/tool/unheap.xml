<?xml version="1.0" encoding="utf-8"?>
<DotNetCliTool Version="2">
  <Commands>
    <Command Name="unheap" />
  </Commands>
  <RuntimeIdentifierPackages>
    <RuntimeIdentifierPackage RuntimeIdentifier="@HOST@" Id="unheap.@HOST@" />
  </RuntimeIdentifierPackages>
</DotNetCliTool>
