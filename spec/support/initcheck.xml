<?xml version="1.0" encoding="utf-8"?>
<ComputeSanitizerOutput>
  <record>
    <kind>Initcheck</kind>
    <what>
      <text>Uninitialized __global__ memory read of size 4 bytes</text>
      <size>4</size>
    </what>
    <where>
      <func>.*DeviceScanKernel.*</func>
    </where>
  </record>
</ComputeSanitizerOutput>
