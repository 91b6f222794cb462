# The driver offers all the slots of a node's size, even those that the pool's own data disks take.
{{template "diskNode" (diskNode "disk-csi-node-reserving" "In" .MostDataDisks)}}
