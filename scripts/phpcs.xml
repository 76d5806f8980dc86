<?xml version="1.0"?>
<ruleset name="tracejit">
    <rule ref="PSR12"/>
    <rule ref="Generic.Files.LineLength">
        <properties>
            <property name="absoluteLineLimit" value="120"/>
        </properties>
    </rule>
    <!-- A command declares its usage text and then runs. -->
    <rule ref="PSR1.Files.SideEffects">
        <include-pattern>*/src/*</include-pattern>
    </rule>
</ruleset>
