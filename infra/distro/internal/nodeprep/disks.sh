# shellcheck shell=sh
# Prints the device at a LUN. The links come from the agent's udev rules on SCSI sizes, and from
# azure-vm-utils on NVMe sizes. Without that package, a remote NVMe disk's namespace is its LUN + 2.
find_disk() {
	for link in "/dev/disk/azure/scsi1/lun$1" "/dev/disk/azure/data/by-lun/$1"; do
		if [ -e "$link" ]; then
			readlink -f "$link"
			return
		fi
	done
	for block in /sys/block/nvme*; do
		if grep -qs 'MSFT NVMe Accelerator' "$block/device/model" && grep -qsx "$(($1 + 2))" "$block/nsid"; then
			echo "/dev/${block##*/}"
			return
		fi
	done
	return 1
}

# require_disk LUN PATH. Without its disk, etcd would start empty, with the cluster's keys and behind its
# load balancer, and other data would go to the root disk. The assertion holds even if fstab loses the line.
require_disk() {
	literal=$(printf '%s' "$2" | sed 's/%/%%/g')
	for service in containerd docker etcd kubelet; do
		mkdir -p "/etc/systemd/system/$service.service.d"
		printf '[Unit]\nRequiresMountsFor="%s"\nAssertPathIsMountPoint=%s/.\n' \
			"$(printf '%s' "$literal" | sed 's/["\\]/\\&/g')" "$literal" >"/etc/systemd/system/$service.service.d/azkube-disk-$1.conf"
	done
}

# mount_disk LUN PATH
mount_disk() {
	step="mount the disk at LUN $1"
	require_disk "$1" "$2"
	if mountpoint -q "$2"; then
		# Images mount the temporary disk on /mnt, and what is put there is lost with the host.
		[ "$(findmnt -no SOURCE "$2")" != "$(readlink -f /dev/disk/azure/resource-part1)" ] ||
			fail "$step" "$2 holds the temporary disk: choose another mountPath"
		systemctl daemon-reload
		return
	fi
	deadline=$(($(date +%s) + 180))
	until device=$(find_disk "$1"); do
		[ "$(date +%s)" -lt "$deadline" ] || fail "$step" "no disk appeared there in 3 minutes"
		sleep 2
	done
	mkdir -p "$2"

	# Only status 2 says that the disk is blank. What the folder holds is carried onto it.
	found=0
	blkid -p "$device" >/dev/null || found=$?
	if [ "$found" = 2 ]; then
		mkfs.ext4 -q -m 0 -E nodiscard -d "$2" "$device" || fail "$step" "could not format $device"
	fi
	uuid=$(blkid -p -s UUID -o value "$device") || uuid=
	[ -n "$uuid" ] || fail "$step" "$device is not blank and holds no file system, so it was left alone"

	if ! grep -q "^UUID=${uuid}[[:space:]]" /etc/fstab; then
		escaped=$(printf '%s' "$2" | sed -z 's/\\/\\134/g; s/ /\\040/g; s/\t/\\011/g; s/\n/\\012/g')
		# nofail keeps a machine that lost its disk reachable, but also drops the ordering at boot.
		printf 'UUID=%s %s auto nofail,x-systemd.before=containerd.service,x-systemd.before=kubelet.service 0 2\n' \
			"$uuid" "$escaped" >>/etc/fstab
		systemctl daemon-reload
	fi
	mountpoint -q "$2" || mount "$device" "$2" || fail "$step" "could not mount $device on $2"
}
