<?xml version="1.0"?>
<psalm xmlns="https://getpsalm.org/schema/config" errorLevel="3" phpVersion="8.2" resolveFromConfigFile="false">
    <projectFiles>
        <directory name="src"/>
    </projectFiles>
</psalm>
